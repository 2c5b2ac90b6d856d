"""The BiLSTM-CRF that marks mentions. Start at `network`.

network, crf, tags   the tagger, its output layer, and BIO tags
embedding, skipgram  token vectors, and their pre-training on unlabelled notes
training_set         sentences that the lexicon has labelled, with `augmentation`
training             the training loop
"""
