create table if not exists items as select id, 'item ' || id as name from generate_series(1, 100) as id;
create index if not exists items_by_id on items (id);
