"""Finding and describing mentions by the lexicon, with no network. Start at `pipeline`.

lexicon, phrases/   what is known: terms, cues and section headings
matching, terms     where the lexicon's terms stand in the notes
headings, context/  what the words around a term say: assertion, subject and time
values/             readings, ages, amounts of drink and smoking status
mentions            all of that, weighed into one row for each mention
"""
