-- One row per treatment and dose for every two screens, cell lines, times or readouts that both
-- scored it, each way round. Filter on screen and other_screen: the pairs are many.
-- other_screen: The screen that it is set against; it may be the same one.
-- other_cell_line: The cell line there.
-- other_time_h: The time there.
-- other_split: The split there.
-- other_readout: The readout there.
-- other_score: Its score there.
-- other_score_name: Which score that is.
-- other_fold: Its fold there.
-- other_direction: down or up, if it is a hit there.
select
    one.screen, one.cell_line, one.time_h, one.split, one.readout,
    other.screen as other_screen, other.cell_line as other_cell_line, other.time_h as other_time_h,
    other.split as other_split, other.readout as other_readout,
    one.treatment, one.dose, one.dose_unit, one.treatment_2, one.dose_2, one.dose_unit_2,
    one.treatment_3, one.dose_3, one.dose_unit_3, one.gene,
    one.score, one.score_name, one.fold, one.direction,
    other.score as other_score, other.score_name as other_score_name, other.fold as other_fold,
    other.direction as other_direction
from {{ ref('stg_counted_calls') }} as one
inner join {{ ref('stg_counted_calls') }} as other
    on one.treatment = other.treatment
    {% for key in ['dose', 'dose_unit', 'treatment_2', 'dose_2', 'dose_unit_2',
                   'treatment_3', 'dose_3', 'dose_unit_3', 'unnamed_in'] -%}
    and one.{{ key }} is not distinct from other.{{ key }}
    {% endfor %}
where
    one.screen != other.screen
    or one.readout != other.readout
    or one.cell_line is distinct from other.cell_line
    or one.time_h is distinct from other.time_h
    or one.split is distinct from other.split
