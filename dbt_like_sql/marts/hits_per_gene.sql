-- One row per gene, cell line, time and readout: how many of its reagents, each given alone, hit.
-- reagents_tested: Reagents that could be scored.
-- reagents_hit: Reagents that are a hit at some dose.
-- reagents_down: Reagents that are a down hit.
-- reagents_up: Reagents that are an up hit.
-- median_score: Median over the reagents of each one's median score.
-- median_fold: The same for fold.
with alone as (
    select screen, cell_line, time_h, split, readout, gene, treatment, direction, score, fold
    from {{ ref('stg_hit_calls') }}
    where gene is not null and treatment_2 is null
),

-- In a screen without doses each reagent has one row already, and grouping would take the most time.
dosed_screens as (
    select distinct screen from {{ ref('hits') }} where dose is not null or dose_unit is not null
),

per_reagent as (
    select
        screen, cell_line, time_h, split, readout, gene,
        direction = 'down' as is_down, direction = 'up' as is_up, score, fold
    from alone
    anti join dosed_screens using (screen)
    union all
    select
        screen, cell_line, time_h, split, readout, gene,
        bool_or(direction = 'down'), bool_or(direction = 'up'), median(score), median(fold)
    from alone
    semi join dosed_screens using (screen)
    group by screen, cell_line, time_h, split, readout, gene, treatment
)

select
    screen, cell_line, time_h, split, readout, gene,
    count(*) as reagents_tested,
    count(*) filter (where is_down or is_up) as reagents_hit,
    count(*) filter (where is_down) as reagents_down,
    count(*) filter (where is_up) as reagents_up,
    median(score) as median_score,
    median(fold) as median_fold
from per_reagent
group by screen, cell_line, time_h, split, readout, gene
