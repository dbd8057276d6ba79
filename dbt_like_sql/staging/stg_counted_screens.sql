-- One row per set of plates: the analysis that stands for it across screens, which is the first.
select screen, first_run_at
from {{ ref('screen_record') }}
qualify row_number() over (
    partition by coalesce(based_on, screen) order by based_on nulls first, first_run_at, screen
) = 1
