-- One row per treatment, dose and direction that is a hit in two or more screens or cell lines.
-- n_tested: Pairs of screen and cell line that scored it.
-- n_hit: Those in which it is a hit.
-- screens_hit: Different screens among those.
-- cell_lines_hit: Different named cell lines among those.
-- hit_in: Where it is a hit.
-- not_hit_in: Where it was scored, and is no hit in this direction.
select
    treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3,
    gene, direction,
    count(*) as n_tested,
    count(*) filter (where is_hit) as n_hit,
    list_unique(list(screen) filter (where is_hit))::bigint as screens_hit,
    list_unique(list(cell_line) filter (where is_hit))::bigint as cell_lines_hit,
    array_to_string(list_sort(list(place) filter (where is_hit)), '; ') as hit_in,
    array_to_string(list_sort(list(place) filter (where not is_hit)), '; ') as not_hit_in
from {{ ref('stg_hit_spread') }}
group by
    treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3,
    unnamed_in, gene, direction
having n_hit > 1
order by n_hit desc, treatment, dose, direction
