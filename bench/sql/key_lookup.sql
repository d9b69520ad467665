\set id random(1, 500000)
SELECT * FROM orders WHERE id = :id;
