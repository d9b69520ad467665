CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL, total numeric NOT NULL);

INSERT INTO customers SELECT id, 'customer ' || id FROM generate_series(1, 100000) id;
INSERT INTO orders SELECT id, 1 + id % 100000, id % 997 FROM generate_series(1, 500000) id;
CREATE INDEX ON orders (customer_id);
