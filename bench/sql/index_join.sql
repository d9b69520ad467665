\set id random(1, 500000)
SELECT c.name, o.total FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = :id;
