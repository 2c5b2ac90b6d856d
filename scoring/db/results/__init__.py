"""What runs leave behind: scores, their history, and the record of each run.

A batch is stored by `writing.replace`, in one transaction:

    fingerprints    what each subject was scored on
    records         the scores of single records, rolled up to their patients
    publishing      each patient's current score, with the one before moved to `history`
"""
