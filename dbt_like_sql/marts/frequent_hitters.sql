-- One row per treatment that is a hit somewhere, given alone: how often, in the screens that scored it.
-- screens_tested: Screens that scored it, at any dose.
-- screens_hit: Those in which it is a hit.
-- screens_expected: The sum of those screens' hit rates. A follow-up of hits adds nearly 1.
-- is_frequent: A hit in three screens or more, in half of those tested, and twice as often as expected.
with alone as (
    select screen, treatment, gene, is_hit
    from {{ ref('stg_counted_calls') }}
    where treatment_2 is null and unnamed_in is null
),

rates as (
    select screen, avg(is_hit::int) as hit_rate
    from {{ ref('hits') }}
    group by screen
),

per_screen as (
    select treatment, screen, min(gene) as gene, bool_or(is_hit) as is_hit
    from alone
    where treatment in (select treatment from alone where is_hit)
    group by treatment, screen
)

select
    treatment,
    min(gene) as gene,
    count(*) as screens_tested,
    count(*) filter (where is_hit) as screens_hit,
    sum(hit_rate) as screens_expected,
    screens_hit >= greatest(3, screens_tested / 2, 2 * screens_expected) as is_frequent
from per_screen
inner join rates using (screen)
group by treatment
order by is_frequent desc, screens_hit desc, treatment
