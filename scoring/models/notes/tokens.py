"""Notes as tokens: characters for Chinese and words for English, with exact offsets."""

import polars as pl

# Each match is a token with the space before it, so that together they cover the text.
_TOKEN = (
    r"\s*(?:(?:Mrs?|Ms|Dr)\.|[(（][-－][)）]|\[[ xX]?\]|\p{Han}|[\p{L}\p{M}--\p{Han}]{1,40}"
    r"|\d+(?:\.\d+)?|\S)"
)
# Hyphens, bullets and invisible characters: "non-smoker" and "non smoker" are one phrase.
_SKIPPED = r"^[\p{Pd}\p{Cf}•*]$"
_SENTENCE_ENDS = [".", "!", "?", ";", "。"]
# A line that ends in one of these runs on, as does any line of this length or more.
_UNFINISHED = [",", "、", "and", "or", "nor", "of", "for", "no", "denies", "has"]
_FULL_LINE = 55


def tokenize(texts: pl.Series) -> pl.DataFrame:
    """One row per token, in order.

    `note` is the text's position, and `start` and `end` count its code points. `word` has
    full-width forms folded, and `form` also has every number as 0.
    """
    piece, word = pl.col("piece"), pl.col("word")
    tokens = (
        texts.to_frame("text")
        .with_row_index("note")
        .select("note", piece=pl.col("text").str.extract_all(_TOKEN))
        .explode("piece")
        .with_columns(
            end=piece.str.len_chars().cum_sum().over("note"),
            word=piece.str.strip_chars_start(),
            line=(piece.str.contains(r"[\r\n]") | pl.col("note").is_first_distinct()).cum_sum(),
        )
        .with_columns(start=pl.col("end") - word.str.len_chars(), word=word.str.normalize("NFKC"))
        .with_columns(skipped=word.str.contains(_SKIPPED))
        .with_columns(bulleted=pl.col("skipped").shift(fill_value=False))
        .filter(~pl.col("skipped"))
        .with_columns(
            form=pl.when(word.str.contains(r"^\d")).then(pl.lit("0")).otherwise(word),
            opens_line=_differs("line"),
        )
    )
    return tokens.with_columns(sentence=_opens_sentence().cum_sum()).select(
        "note", "sentence", "start", "end", "word", "form", "opens_line"
    )


def _differs(name: str) -> pl.Expr:
    return pl.col(name).ne_missing(pl.col(name).shift())


def _opens_sentence() -> pl.Expr:
    word, start = pl.col("word"), pl.col("start")
    before = word.shift()
    # The dots of "y.o." and "b.i.d." end nothing, unless a capital follows.
    abbreviated = word.shift(2).str.contains(r"^[a-z]$") & word.str.contains(r"^[a-z,]")
    ended = before.is_in(_SENTENCE_ENDS) & ~((before == ".") & abbreviated)
    width = (pl.col("end") - pl.when("opens_line").then(start).forward_fill()).shift()
    wrapped = before.str.to_lowercase().is_in(_UNFINISHED) & ~word.str.contains(r"^\d")
    wrapped |= (width >= _FULL_LINE) & word.str.contains(r"^\p{Ll}")
    new_line = pl.col("opens_line") & (pl.col("bulleted") | ~wrapped)
    return (_differs("note") | ended | new_line).fill_null(False)
