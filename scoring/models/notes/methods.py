METHODS = {
    "default": Sizes(),
    "paper": Sizes(
        embedding=100,
        tagger=256,
        detector=256,
        whole_text=True,
        notes_per_step=10,
        as_published=True,
    ),
}
