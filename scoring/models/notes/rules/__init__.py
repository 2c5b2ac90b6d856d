"""Finding and describing mentions by the lexicon, with no network. Start at `pipeline`.

lexicon, phrases/   what is known: terms, cues and section headings
matching, terms     where the lexicon's terms stand in the notes
abbreviations       those that a note defines as something else
outline/, context/  what the lines above a term and the words around it say of it
forms/              what was answered or ticked, where the term is a form's
values/             readings, ages, amounts of drink and smoking status
mentions            all of that, weighed into one row for each mention
"""
