r"""A label or a question, and what stands after it.

>>> [field_answer(Place.around("HTN", text)) for text in ("HTN (Y/N): N", "Any HTN?\nA: Yes.")]
['no', 'yes']
>>> [field_answer(Place.around("HTN", text)) for text in ("HTN: ___", "HTN: no change")]
['blank', None]
"""

import re

from scoring.models.notes.rules.forms import field_patterns as patterns
from scoring.models.notes.rules.forms.minus import has_minus
from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.rules.forms.wording import Answer, answer_in


def field_answer(place: Place) -> Answer | None:
    if status := patterns.STATUS_FIELD.match(place.onward):
        return "no" if status["no"] else "blank"
    if patterns.RELATION_FIELD.match(place.onward):
        return "relative"
    after = place.after
    examples = patterns.REST_OF_BRACKET.match(after)
    if examples and patterns.OPEN_BRACKET.search(place.before):
        after = after[examples.end() :]
    if answer := (_answer_after(place, after) if after.strip() else None):
        return answer
    if first := patterns.ANSWER_FIRST.fullmatch(place.before):
        return answer_in(first)
    if has_minus(place):
        return "no"
    if label := patterns.OPEN_LABEL.fullmatch(after):
        return _answer_elsewhere(place, has_colon=bool(label["colon"]))
    return "blank" if _is_question(place) else None


def _answer_after(place: Place, after: str) -> Answer | None:
    """`after` is the rest of the mention's line."""
    for pattern in patterns.FILLED:
        if (found := pattern.match(after)) and _is_about(place, found):
            if _goes_on_with_denial(place, found):
                return None
            return _for_label(place, found[0], answer_in(found))
    if not patterns.HAS_SEPARATOR.search(after):
        return None
    if patterns.RELATIVE_FIELD.match(after):
        return "relative"
    if patterns.STATE_FIELD.match(after):
        return "yes"
    if found := patterns.CARE_FIELD.match(after):
        return _for_label(place, found[0], "yes") if found["yes"] else "blank"
    if patterns.PREVENTION_TITLE.match(after):
        return "blank"
    found = patterns.ANY_LABEL.match(after)
    if not found or not patterns.START_OF_LABEL.fullmatch(place.before):
        return None
    if found["no"]:
        # In "Diabetes foot ulcers: none", it is something else that the patient lacks.
        return "no" if patterns.SAME_DISEASE.search(found["rest"]) else "blank"
    return "blank" if patterns.DOES_NOT_APPLY.match(found["blank"] or "") else None


def _answer_elsewhere(place: Place, has_colon: bool) -> Answer | None:
    """For a label that ends its line."""
    below = place.next_line()
    if (reply := patterns.REPLY_LINE.match(below)) and _is_reply(place, reply, has_colon):
        return _for_label(place, place.after, answer_in(reply))
    if _is_question(place):
        if patterns.GAVE_UP.match(below) and patterns.ABOUT_HABIT.search(place.words):
            return "former"
        return "yes" if patterns.AGREEING.match(below) else "blank"
    # "Diabetes:" was left empty, unless it heads the plan for that problem.
    nothing_below = not below or (patterns.ANY_FIELD.match(below) and not below[0].isspace())
    left_empty = has_colon and (nothing_below or "." in place.after)
    return "blank" if left_empty and not patterns.LIST_ITEM.match(place.before) else None


def _is_reply(place: Place, reply: re.Match[str], has_colon: bool) -> bool:
    """Whether the line below answers the label, and is not the next item or a rule under it."""
    words = reply[answer_in(reply)]
    whole_line = reply[0] == reply.string.rstrip()
    asked = has_colon or bool(patterns.QUESTION.match(place.after))
    if not words[-1].isalpha():
        return whole_line and asked
    # In a list, "None" under the last item is more likely what the next part has.
    listed = not asked and patterns.LIST_ITEM.match(place.before)
    return not listed and _is_about(place, reply)


def _is_about(place: Place, found: re.Match[str]) -> bool:
    """The words "never smoked" answer "Tobacco", but after "HTN" they are the next thing to say."""
    names_habit = patterns.ABOUT_HABIT.search(found[answer_in(found)])
    return not names_habit or bool(patterns.ABOUT_HABIT.search(place.words))


def _goes_on_with_denial(place: Place, found: re.Match[str]) -> bool:
    """The words that end "No stroke in the past" or "Denies diabetes type 2" answer nothing."""
    answer = answer_in(found)
    label = found.string[: found.start(answer)]
    return bool(
        answer in ("yes", "former")
        and not patterns.PLAIN_YES.fullmatch(found[answer])
        and not patterns.HAS_SEPARATOR.search(label)
        and patterns.OPEN_DENIAL.search(place.before)
    )


def _is_question(place: Place) -> bool:
    """A bare "Diabetes?" is a doubt, and "How is your diabetes?" leaves none."""
    asks = patterns.ASKS.search(place.before) and not patterns.ASKS_AFTER.search(place.before)
    return bool(asks and patterns.QUESTION.match(place.after))


def _for_label(place: Place, tail: str, answer: Answer) -> Answer:
    """What an answer says of the disease, when the label may ask about its care."""
    label = patterns.UP_TO_LABEL.sub("", place.before) + re.sub(patterns.IN_BRACKETS, "", tail)
    if patterns.ABOUT_PREVENTION.search(label):
        return "blank"
    if answer == "yes" and patterns.OF_FAMILY.match(tail) and ":" not in place.before:
        return "relative"
    return "blank" if answer == "no" and patterns.ABOUT_TREATMENT.search(label) else answer
