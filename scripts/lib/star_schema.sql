-- Two years of :sales rows, partitioned by month, and a query on them in :query.
CREATE TABLE days AS
SELECT day - date '2024-01-01' AS id, to_char(day, 'FMMonth YYYY') AS month
FROM (SELECT date '2024-01-01' + n FROM generate_series(0, 730) n) AS calendar (day);

CREATE TABLE products AS
SELECT id, 'brand ' || id % 3 AS brand, 'category ' || id % 20 AS category
FROM generate_series(0, 9999) id;

ALTER TABLE days ADD PRIMARY KEY (id);
ALTER TABLE products ADD PRIMARY KEY (id);

CREATE TABLE sales (day_id int, product_id int, amount numeric(7, 2)) PARTITION BY RANGE (day_id);

SELECT format('CREATE TABLE %I PARTITION OF sales FOR VALUES FROM (%s) TO (%s)',
			  to_char(date '2024-01-01' + min(id), '"sales_"YYYY_MM'), min(id), max(id) + 1)
FROM days GROUP BY month \gexec

INSERT INTO sales
SELECT n * 731 / :sales, n * 7919 % 10000, n % 9973 / 100.0
FROM generate_series(0::bigint, :sales - 1) n;

VACUUM ANALYZE days, products, sales;

SELECT $$SELECT p.brand, sum(s.amount)
FROM sales s
JOIN days d ON d.id = s.day_id
JOIN products p ON p.id = s.product_id
WHERE d.month = 'December 2025' AND p.category = 'category 7'
GROUP BY p.brand ORDER BY p.brand$$ AS query \gset
