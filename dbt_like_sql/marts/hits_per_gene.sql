-- One row per gene, cell line, time and readout: how many of its reagents, each given alone, hit.
-- reagents_tested: Reagents that could be scored.
-- reagents_hit: Reagents that are a hit at some dose.
-- reagents_down: Reagents that are a down hit.
-- reagents_up: Reagents that are an up hit.
-- median_score: Median over the reagents of each one's median score.
-- median_fold: The same for fold.
with per_reagent as (
    select
        screen, cell_line, time_h, split, readout, gene, treatment,
        bool_or(is_hit) as is_hit,
        bool_or(direction = 'down') as is_down,
        bool_or(direction = 'up') as is_up,
        median(score) as score,
        median(fold) as fold
    from {{ ref('stg_hit_calls') }}
    where gene is not null and treatment_2 is null
    group by screen, cell_line, time_h, split, readout, gene, treatment
)

select
    screen, cell_line, time_h, split, readout, gene,
    count(*) as reagents_tested,
    count(*) filter (where is_hit) as reagents_hit,
    count(*) filter (where is_down) as reagents_down,
    count(*) filter (where is_up) as reagents_up,
    median(score) as median_score,
    median(fold) as median_fold
from per_reagent
group by screen, cell_line, time_h, split, readout, gene
