"""`markbound simulate`. NumPy and scikit-learn are imported only once it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import typer

from app.simulation import options
from app.simulation.plan import Batches, CannotSimulate, Learner, Plan, Seeds
from app.simulation.review import options as review_options
from app.simulation.review.settings import Settings

INTERRUPTED = 130


def simulate(
    file: options.File,
    as_json: options.AsJson = False,
    out: options.Out = None,
    seconds_per_answer: options.SecondsPerAnswer = 20,
    score_column: options.ScoreColumn = "score",
    levels: options.Levels = None,
    prompts: options.Prompts = None,
    rubric: options.RubricFile = None,
    readings: options.ReadingsFile = None,
    reader_column: options.ReaderColumns = None,
    case_sensitive: options.CaseSensitive = False,
    language: options.Language = Plan.language,
    learner: options.Learners = None,
    strategy: options.Strategies = None,
    baseline: options.Baseline = Learner.SVM,
    seeds: options.SeedKind = Seeds.NONE,
    runs: options.Runs = Plan.runs,
    batches: options.BatchSchedule = Batches.GROWING,
    grades: options.Grades = Plan.grades,
    pool_size: options.PoolSize = None,
    held_out: options.HeldOut = False,
    random_seed: options.RandomSeed = Plan.random_seed,
    review: review_options.Review = False,
    predicted_column: review_options.PredictedColumn = None,
    cuts: review_options.Cuts = None,
    lookup: review_options.Lookup = None,
    history_share: review_options.HistoryShare = Settings.history_share,
    teach: review_options.Teach = Settings.teaching_grades,
    audit_size: review_options.AuditSize = Settings.audit_size,
    audits: review_options.Audits = Settings.audits,
    jobs: options.Jobs = None,
    encoder: options.EncoderName = "default",
    embeddings_cache: options.EmbeddingsCache = None,
) -> None:
    """Replay a fully graded file, to see how much grading Markbound would have saved."""
    from joblib import cpu_count

    from app.simulation import inputs, report, wording
    from app.simulation.progress import StderrProgress
    from app.simulation.review import report as review_report
    from app.simulation.review.run import predictions_without_answers, study_file
    from app.simulation.study import methods_for, run_learning_study

    out = out or Path(f"{file.stem}-simulation")
    jobs = jobs or cpu_count()
    load_embedder = partial(inputs.embedder, encoder, embeddings_cache or out / "work", jobs)
    with _plain_failures():
        predicted_column = predicted_column or predictions_without_answers(file)
        if review or predicted_column or cuts or lookup:
            if learner or strategy or pool_size or held_out or rubric or readings or reader_column:
                raise CannotSimulate(
                    "The review study does not take --learner, --strategy, --pool-size, "
                    "--held-out, --rubric or readings."
                )
            settings = Settings(
                predicted_column=predicted_column,
                history_share=history_share,
                teaching_grades=teach,
                runs=runs,
                audit_size=audit_size,
                audits=audits,
                random_seed=random_seed,
            )
            reviewed = study_file(
                file,
                settings,
                score_column=score_column,
                levels=levels,
                case_sensitive=case_sensitive,
                prompts=prompts,
                cuts=cuts,
                lookup=lookup,
                load_embedder=load_embedder,
            )
            results, findings = reviewed.to_json(), review_report.findings(reviewed)
            page = review_report.render_report(reviewed)
            results_file, page_file = out / "review.json", out / "review.html"
        else:
            methods = methods_for(learner or [], strategy or [], seeds, batches)
            language = inputs.known_language(language)
            plan = Plan(grades, runs, pool_size, held_out, language, random_seed)
            graded = inputs.graded_file(file, prompts, score_column, levels, case_sensitive, rubric)
            if readings or reader_column:
                graded = inputs.add_readings(graded, readings or file, reader_column or [])
            embedder = None
            if Learner.DEFAULT in {baseline, *(method.learner for method in methods)}:
                texts = [text for prompt in graded.prompts for text in prompt.texts]
                embedder = load_embedder(texts, graded.notes)
            for note in graded.notes:
                typer.echo(note, err=True)
            with StderrProgress() as progress:
                study = run_learning_study(
                    file.name,
                    graded,
                    methods,
                    plan,
                    baseline_learner=baseline,
                    seconds_per_answer=seconds_per_answer,
                    folder=out / "work",
                    embedder=embedder,
                    jobs=jobs,
                    progress=progress,
                )
            results, findings = study.to_json(), wording.findings(study)
            page = report.render_report(study)
            results_file, page_file = out / "results.json", out / "report.html"
        out.mkdir(parents=True, exist_ok=True)
        results_file.write_text(results, encoding="utf-8")
        page_file.write_text(page, encoding="utf-8")
    typer.echo(results if as_json else "\n".join(findings))
    typer.echo(f"Report: {page_file}", err=as_json)


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except (CannotSimulate, OSError) as failure:
        typer.echo(f"Error: {failure}", err=True)
        raise typer.Exit(1) from failure
    except KeyboardInterrupt as interruption:
        typer.echo("Stopped. Run the same command again to carry on from here.", err=True)
        raise typer.Exit(INTERRUPTED) from interruption
