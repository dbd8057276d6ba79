-- One row per well and feature: its value, and its robust Z against the plate's negative controls.
-- value: The feature's median over the well's cells.
-- robust_z: Null where the controls have no spread or are too few, and for a masked well.
with features as (
    select distinct screen, plate, position, feature
    from {{ ref('profile_scales') }}
),

measured as (
    select
        screen, plate, well, time_h, n_cells,
        generate_subscripts(value, 1) as position,
        unnest(value) as value,
        unnest(robust_z) as robust_z
    from {{ ref('well_profiles') }}
)

select screen, plate, well, time_h, feature, value, robust_z, n_cells
from measured
inner join features using (screen, plate, position)
