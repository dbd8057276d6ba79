"""The frames that a loaded screen can offer. A result may ask for these by name, and no others."""

FRAMES = {
    # Plates
    "readings": "The values of every plate that is not rejected, with those of reads not chosen.",
    "wells": "The readings to analyse, with their description and masks.",
    "untested_wells": "Sample wells that were not read, or whose plate is not analysed.",
    "decision_rows": "The rows of decisions.csv.",
    "curve_decision_rows": "Those of them that are about curves and stand, if there are any.",
    # Calculated readouts
    "calculation_rows": "How each calculated readout came about.",
    "reduction_rows": "Each well's kinetic trace, and what it was reduced to.",
    "dim_well_rows": "The wells with little of what a readout is divided by, or starts from.",
    # Compounds
    "structure_rows": "Each treatment's SMILES, and where what follows from it is cached.",
    # Per-cell exports and ready profiles
    "imaged_wells": "A described row per well, with its links into the cache of cells.",
    "image_rows": "The images of the analysed plates.",
    "dropped_cell_rows": "How many cells were left out, and why.",
    "omitted_well_rows": "The wells that an export has only in part, or not at all.",
    "bookkeeping_features": "Columns that were not read as features.",
    # Responses
    "response_rows": "The rows of the responses tables.",
    # Matrices and feature sets
    "supplied_values": "The numbers of the matrix files.",
    "supplied_samples": "Their samples.",
    "supplied_features": "Their features.",
    "sample_descriptions": "The rows of the sample sheets.",
    "set_readings": "The members of the feature sets.",
    "proteins": "Protein sequences.",
    "family_models": "The files of protein family models.",
    # Comparisons
    "other_screen_folders": "The screens that this one is compared with, and their checksums.",
    # The cascade
    "triage_rule_rows": "The line of each rule of the triage, and the folder that it names.",
    "counter_screen_folders": "The screens that those rules look at, and their checksums.",
    "picked_rows": "What the first screen said of each pick of this follow-up.",
}
