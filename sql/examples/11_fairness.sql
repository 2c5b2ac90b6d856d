-- Do the active versions work as well for women as for men?
SELECT p.outcome, p.group_name AS sex, p.auroc, p.auroc_low, p.auroc_high,
    p.observed_over_expected, p.remark
FROM reporting.model_performance p
JOIN reporting.model_card c USING (model_version)
WHERE c.status = 'active' AND p.basis = 'test' AND p.dimension = 'sex'
ORDER BY p.outcome, sex;
