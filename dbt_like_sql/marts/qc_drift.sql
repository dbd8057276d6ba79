-- One row per plate, readout, cell line and time, without second analyses: Z' and CV in date order.
-- date: The plate list's date, or else when the home first analysed the screen.
-- is_dated: Whether date is the plate's own.
-- recent_z_prime: Median over this and the 19 rows before it, of the same readout.
-- recent_negative_cv_pct: The same for the negative controls' CV.
with dated as (
    select
        screen, plate, readout, cell_line, time_h, plate_split, verdict, z_prime, negative_cv_pct,
        coalesce(date, first_run_at) as date,
        date is not null as is_dated
    from {{ ref('plate_qc') }}
    inner join {{ ref('stg_counted_screens') }} using (screen)
    left join {{ ref('plate_dates') }} using (screen, plate)
)

select
    date, is_dated, screen, plate, readout, cell_line, time_h, plate_split,
    verdict, z_prime, negative_cv_pct,
    median(z_prime) over recent as recent_z_prime,
    median(negative_cv_pct) over recent as recent_negative_cv_pct
from dated
window recent as (
    partition by readout
    order by date, screen, length(plate), plate, cell_line, time_h, plate_split
    rows 19 preceding
)
order by date, screen, length(plate), plate, readout, cell_line, time_h, plate_split
