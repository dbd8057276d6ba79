-- One row per hit, screen and cell line, where the same dose was scored elsewhere and is no hit.
-- Where it was not tested counts for nothing.
-- n_tested: Pairs of screen and cell line that scored it.
-- n_hit: Those in which it is a hit.
-- closest_fold: Its furthest fold where it is no hit. Near the limit, the difference is slight.
-- closest_in: Where that is.
with compared as (
    select
        *,
        count(*) over same as n_tested,
        count(*) filter (where is_hit) over same as n_hit,
        arg_max({'fold': fold, 'place': place}, case direction when 'down' then -fold else fold end)
            filter (where not is_hit) over same as closest
    from {{ ref('stg_hit_spread') }}
    window same as (
        partition by
            treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2,
            treatment_3, dose_3, dose_unit_3, unnamed_in, direction
    )
)

select
    screen, cell_line,
    treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3,
    gene, direction, score, fold, qc_verdict, n_tested, n_hit,
    closest.fold as closest_fold,
    closest.place as closest_in
from compared
where is_hit and n_hit < n_tested
order by n_hit, abs(fold - closest_fold) desc, screen, cell_line, treatment
