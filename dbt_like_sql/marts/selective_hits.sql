-- One row per hit, screen and cell line, where the same dose was scored elsewhere and is no hit.
-- Where it was not tested counts for nothing.
-- n_tested: Pairs of screen and cell line that scored it.
-- n_hit: Those in which it is a hit.
-- closest_fold: Its furthest fold where it is no hit. Near the limit, the difference is slight.
-- closest_in: Where that is.
{% set drugs = 'treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3' %}
with placed as (
    select
        *,
        case when is_hit then null when direction = 'down' then -fold else fold end as nearness
    from {{ ref('stg_hit_spread') }}
),

compared as (
    select
        {{ drugs }}, gene, direction,
        count(*) as n_tested,
        count(*) filter (where is_hit) as n_hit,
        arg_max(fold, nearness) as closest_fold,
        arg_max(place, nearness) as closest_in,
        list(struct_pack(screen, cell_line, score, fold, qc_verdict)) filter (where is_hit) as found
    from placed
    group by {{ drugs }}, unnamed_in, gene, direction
    having n_hit < n_tested
)

select
    screen, cell_line, {{ drugs }}, gene, direction, score, fold, qc_verdict,
    n_tested, n_hit, closest_fold, closest_in
from (select *, unnest(found, recursive := true) from compared)
order by n_hit, abs(fold - closest_fold) desc, screen, cell_line, treatment
