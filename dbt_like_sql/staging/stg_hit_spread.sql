-- One row per hit, direction, and screen and cell line that scored it at the same dose.
-- is_hit: Whether it is a hit in this direction here, at any time or in any readout.
-- score: Its furthest score in this direction here.
-- fold: The fold that goes with that score.
-- qc_verdict: The verdict on the plates of that score.
-- place: The screen and the cell line, as one name.
{% set drugs = ['treatment', 'dose', 'dose_unit', 'treatment_2', 'dose_2', 'dose_unit_2',
                'treatment_3', 'dose_3', 'dose_unit_3', 'unnamed_in'] %}
with found as (
    select {{ drugs | join(', ') }}, direction, min(gene) as gene
    from {{ ref('stg_counted_calls') }}
    where is_hit
    group by {{ drugs | join(', ') }}, direction
),

scored as (
    select
        found.*, calls.screen, calls.cell_line, calls.score, calls.fold, calls.qc_verdict,
        calls.direction is not distinct from found.direction as is_hit,
        case found.direction when 'down' then -calls.score else calls.score end as reach
    from {{ ref('stg_counted_calls') }} as calls
    inner join found
        on calls.treatment = found.treatment
        {% for key in drugs[1:] %}and calls.{{ key }} is not distinct from found.{{ key }}
        {% endfor %}
)

select
    {{ drugs | join(', ') }}, gene, direction, screen, cell_line,
    concat_ws(' · ', screen, cell_line) as place,
    bool_or(is_hit) as is_hit,
    arg_max(score, reach) as score,
    arg_max(fold, reach) as fold,
    arg_max(qc_verdict, reach) as qc_verdict
from scored
group by {{ drugs | join(', ') }}, gene, direction, screen, cell_line
