CREATE EXTENSION pg_pushdown;
CREATE ROLE smith LOGIN;
ALTER ROLE smith SET pg_pushdown.always_apply = on;

CREATE TABLE days AS SELECT id, date '2024-01-01' + id AS day, id / 3 AS week FROM generate_series(0, 11) id;
CREATE TABLE products AS SELECT id, 'brand ' || id % 3 AS brand, id * 1.5 AS price FROM generate_series(0, 7) id;
ALTER TABLE days ADD PRIMARY KEY (id);

CREATE TABLE sales (day_id int, product_id int, brand text, day date, price numeric) PARTITION BY RANGE (day_id);
CREATE TABLE sales_early PARTITION OF sales FOR VALUES FROM (0) TO (4);
CREATE TABLE sales_late PARTITION OF sales FOR VALUES FROM (4) TO (8) PARTITION BY LIST (brand);
CREATE TABLE sales_late_own PARTITION OF sales_late FOR VALUES IN ('brand 0', NULL);
CREATE TABLE sales_late_other PARTITION OF sales_late DEFAULT;
CREATE TABLE sales_other PARTITION OF sales DEFAULT;
CREATE INDEX ON sales (product_id);
INSERT INTO sales
SELECT nullif(n % 13, 12), n % 8, 'brand ' || n % 3, date '2024-01-01' + n % 13, n % 8 * 1.5
FROM generate_series(1, 30) n;

CREATE VIEW daily AS SELECT day_id, brand, count(*)::int AS sold FROM sales GROUP BY day_id, brand;
CREATE VIEW ranked AS SELECT product_id, day_id, rank() OVER (PARTITION BY product_id ORDER BY day)::int FROM sales;
CREATE VIEW unsold AS SELECT id, brand FROM products EXCEPT SELECT product_id, brand FROM sales_early;
CREATE VIEW totals AS SELECT day_id, product_id, sum(price) FROM sales GROUP BY ROLLUP (day_id, product_id);

GRANT ALL ON ALL TABLES IN SCHEMA public TO smith;
ANALYZE;
