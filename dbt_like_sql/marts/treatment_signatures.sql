-- One row per treatment and kept feature: the consensus of its wells' robust Z.
-- robust_z: Median or MODZ over the replicate wells.
with measured as (
    select
        screen, cell_line, time_h, split, role, gene,
        treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3,
        generate_subscripts(robust_z, 1) as position,
        unnest(robust_z) as robust_z
    from {{ ref('treatment_profiles') }}
)

select
    screen, cell_line, time_h, split, role, gene,
    treatment, dose, dose_unit, treatment_2, dose_2, dose_unit_2, treatment_3, dose_3, dose_unit_3,
    feature, robust_z
from measured
inner join {{ ref('morphology_features') }} using (screen, position)
