-- One row per plate: its status, and its worst verdict over readouts, cell lines and times.
-- status: As in plate_status.
-- verdict: The worst of its verdicts. Null unless it is analysed.
-- z_prime: The lowest of its Z' values.
with worst as (
    select
        screen,
        plate,
        arg_max(verdict, list_position(['pass', 'warn', 'fail'], verdict)) as verdict,
        min(z_prime) as z_prime
    from {{ ref('plate_qc') }}
    group by screen, plate
)

select plates.screen, plates.plate, plates.status, worst.verdict, worst.z_prime
from {{ ref('plate_status') }} as plates
left join worst on plates.screen = worst.screen and plates.plate = worst.plate
