-- One row per scored treatment, dose, cell line, time and readout, without second analyses.
select
    screen, cell_line, time_h, split, readout,
    treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3,
    unnamed_in, gene, is_hit, direction, fold, score, score_name, qc_verdict
from {{ ref('stg_hit_calls') }}
semi join {{ ref('stg_counted_screens') }} using (screen)
