-- sqlite3 words.db < words.sql
PRAGMA page_size = 1024;
CREATE TABLE words (id INTEGER PRIMARY KEY, word TEXT);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO words SELECT i, printf('word-%03d', i) FROM n;
