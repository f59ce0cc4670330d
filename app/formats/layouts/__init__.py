"""Every layout that can be read, the most particular first."""

from app.formats.layouts import (
    blackboard,
    brightspace,
    canvas_classic,
    canvas_new_quizzes,
    google_forms,
    long,
    microsoft_forms,
    moodle,
    moodle_assignment,
    qualtrics,
    wide,
)

LAYOUTS = {
    layout.key: layout
    for layout in (
        canvas_classic.LAYOUT,
        canvas_new_quizzes.LAYOUT,
        blackboard.LAYOUT,
        brightspace.LAYOUT,
        moodle.LAYOUT,
        moodle_assignment.LAYOUT,
        qualtrics.LAYOUT,
        microsoft_forms.LAYOUT,
        google_forms.LAYOUT,
        long.LAYOUT,
        wide.LAYOUT,
    )
}
