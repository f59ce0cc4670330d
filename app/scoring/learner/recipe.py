"""Every setting that shapes a mark, its confidence or the queue. docs/model.md explains them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    name: str = "markbound"
    version: int = 2
    """Goes up with any change here or in the code that moves a mark."""

    # The kernels' weights.
    phrases: float = 0.29
    spelling: float = 0.14
    copies: float = 0.13
    meaning: float = 0.55
    meaning_sharpness: float = 1.6
    rare_share: float = 0.02
    """A phrase counts half when this share of the answers holds it."""
    longest: float = 4.0
    """A text counts as at most this many times the median length."""

    # The first guess, in shares of the scale.
    guess: float = 0.08
    """For each standard deviation of each likeness."""
    least_spread: float = 0.03
    """Smaller differences in likeness are chance, and are not blown up to a whole deviation."""
    lowest_guess: float = -0.15
    """Or a terse or original right answer would lose to the guess, whatever the grades say."""
    echo: float = 0.1
    """The weight of a reference's phrases that the question has too."""

    # The Gaussian process.
    noise: float = 0.08
    bias: float = 0.4
    """The prior variance of the mean mark."""
    key_phrases_from: int = 400
    """Grades."""
    key_phrases: int = 1_000
    key_sharpness: float = 0.25

    # The calibration. Each prior is a mean and a standard deviation.
    place_slope: tuple[float, float] = (4.6, 0.68)
    step_slope: tuple[float, float] = (2.25, 0.6)
    intercept_spread: float = 0.7
    rarity_power: float = 0.25
    """Marks lean to rare levels by this power of their share, or few would get the top one."""
    near_miss: float = 0.04
    """On a fine scale, a mark gets credit for levels within about this share of the scale."""
    usual_ease: float = 0.42
    tempering: float = 1.4
    """Chances are raised to the power exp(tempering x (ease - usual ease))."""
    hedge: float = 0.2
    """As if this many grades had been given at random, so that a few never make it sure."""
    hedge_of_one_level: float = 3.0
    hedge_of_fine_lines: float = 25.0
    """That many more, times the share of grades that lie on a fine line."""

    # Readings.
    usual_confidence: float = 0.75
    """Of a reading that states none."""
    surest_reading: float = 0.95
    merit: float = 0.025
    """The share of the scale that one unit of a ranking reader's log odds adds to the guess."""
    reading_width: float = 0.35
    """As a share of the scale: how fast a reader's chances fall away from its level."""
    reading_spread: float = 1.5
    tick_spread: float = 0.3
    """The prior deviations of the slopes on a reader's expected mark and on each tick."""
    trust: tuple[float, float] = (0.8, 0.3)
    discount: tuple[float, float] = (0.4, 0.15)
    shift_spread: float = 1.2
    """These three are the priors of `calibration.Trust`."""

    # Rubrics.
    say_of_totals: float = 0.3
    """The power of the totals' own chances, which multiply those of the ticks."""

    # Flags.
    off_topic_from: float = 3.0
    """Robust deviations below the median."""
    heap_from: float = 4.0
    """Log odds."""
    pasted_from: float = 0.85
    """The share of its phrases that are the question's."""
    at_odds_from: float = 0.7
    """As a share of the scale."""
    unlike_below: float = 0.15
    """The share of its phrases that graded answers hold."""
    vouched_below: float = 0.5
    """With less of its variance left open, an odd answer's like has been graded."""
    copy_from: float = 0.8
    """The share of their letters that near-copies have in common."""
    fine_line_from: float = 0.35
    """The share of grades that have a near-copy at another level."""
    distrust: float = 0.9
    """How far towards even the chances of a suspect answer go, if it would earn points."""
    flagged_confidence: float = 0.75
    """The most that a flagged mark has."""

    # The queue.
    reach_power: float = 0.75
    """Below 1, as the reach is a rougher estimate than the doubt."""
    weight_of_others: float = 1.8
    """Above 1: a grade also moves the calibration, which the variances leave out."""

    @property
    def label(self) -> str:
        return f"{self.name}-{self.version}"


RECIPE = Recipe()
