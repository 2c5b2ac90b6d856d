-- How has the number at high risk of diabetes moved, month by month?
SELECT month, category_label, patients, remark
FROM reporting.risk_monthly
WHERE outcome = 'diabetes' AND category >= 4
ORDER BY month, category;
