"""The networks of `--method paper`, which learn from a site's annotations and labels alone.

tagger      a BiLSTM-CRF whose tags hold a mention's category and time
extractor   notes to mentions by that tagger, and its training
detector    RFAB as published: it reads every mention, and its last state decides
"""
