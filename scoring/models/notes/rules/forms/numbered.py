"""Numbered options, and the chosen numbers in brackets, as China's health record forms have them.

>>> texts = "1无 2高血压 3糖尿病【2】", "1无 2高血压 3糖尿病（1）", "1无 2高血压 3糖尿病 □"
>>> [numbered_answer(Place.around("高血压", text)) for text in (*texts, "1高血压 2糖尿病")]
['yes', 'unticked', 'blank', None]
"""

import re

from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.rules.forms.wording import Answer

# A first option that denies all tells these from a numbered list of diagnoses.
FIRST_OPTION = "1 ?(?:[无無否]|未发现|从不)"
_OPTIONS = re.compile(rf"(?<!\d){FIRST_OPTION}\S*\s+2")
_OWN_NUMBER = re.compile(r"(?:^|[\s:：])(?P<number>\d\d?) ?(?P<words>[^\s\d]*)$")
_CHOSEN = re.compile(r"[【（(\[] ?(\d\d?) ?[】）)\]]")


def numbered_answer(place: Place) -> Answer | None:
    options = _OPTIONS.search(place.line)
    if not options:
        return None
    own = _OWN_NUMBER.search(place.before)
    chosen = _CHOSEN.findall(place.after)
    # The question's own label states nothing, and nor does a form that was left empty.
    if not (own and chosen):
        return "blank"
    if own["number"] not in chosen:
        return "unticked"
    # The option's own words may be a denial, as in "1从不吸烟".
    return "ticked" if own["words"] else "yes"
