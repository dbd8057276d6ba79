from screen_platform import analyse
from screen_platform_tests.features.dose_response.decided import SPOILT, curve, responses_screen


def test_the_decide_job_takes_a_point_of_a_curve_without_plates(lab, definitions, instance):
    folder = responses_screen(lab.home.screens)
    config = {"screen": "curves", "action": "put_back", "curve": "Spoilt", "point": SPOILT}
    run_config = {"ops": {"record": {"config": config | {"by": "qc", "reason": "it is real"}}}}

    assert definitions.resolve_job_def("decide").execute_in_process(run_config, instance).success

    assert curve(analyse(folder), "Spoilt")["n_set_aside"] == 0
