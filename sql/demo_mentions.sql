-- What was found in one English note and one Chinese note.
SELECT note_id, text, factor, assertion, subject
FROM reporting.note_mentions
WHERE kind = 'statement' AND note_id IN (
    SELECT min(note_id) FROM reporting.note_mentions
    WHERE factor = 'hypertension' AND assertion = 'absent'
    GROUP BY octet_length(text) = length(text)
)
ORDER BY note_id, start_offset
