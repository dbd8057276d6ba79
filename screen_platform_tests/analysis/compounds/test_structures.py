"""Parents, similarities and alerts, against RDKit's own plain functions."""

import json

import numpy as np
import polars as pl
import pytest
from rdkit import Chem, DataStructs
from rdkit.Chem import FilterCatalog, rdDistGeom, rdFingerprintGenerator

from screen_platform.analysis.compounds import drawings
from screen_platform.analysis.compounds.alerts import REACTIVE_GROUPS, find_alerts
from screen_platform.analysis.compounds.calls import compound_calls
from screen_platform.analysis.compounds.molecules import describe_structures, smiles_of_molblocks
from screen_platform.analysis.compounds.similarity import as_bits, nearest
from screen_platform.features.compounds.simulation import simulated_library
from screen_platform.screen.structures.pains import read_pains
from screen_platform_tests.public_data import public_data

MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)


def described(*smiles):
    return describe_structures(pl.Series(smiles))


@pytest.mark.parametrize(
    "spellings",
    [
        ["NCCc1ccccc1", "C1=CC=CC=C1CCN", "Cl.NCCc1ccccc1", "[NH3+]CCc1ccccc1.[Cl-].O"],
        ["NCCc1ccccc1", "[H]N([H])CCc1ccccc1", "[NH2:1]CCc1ccccc1", "NCCc1ccccc1; c1ccccc1CCN"],
        ["OC(=O)CCCc1ccccc1", "[O-]C(=O)CCCc1ccccc1.[O-]C(=O)CCCc1ccccc1.[Ca+2]"],
        ["CN(C)C(=N)NC(N)=N", "CN(C)C(=N)NC(N)=N.Cc1ccc(cc1)S(O)(=O)=O"],
        ["c1ccccc1N(=O)=O", "[O-][N+](=O)c1ccccc1"],
        ["C[N+](C)(C)Cc1ccccc1.[I-]", "[Br-].C[N+](C)(C)Cc1ccccc1"],
        ["CCC/C=C/CN", "CCC/C=C/CN.OC(=O)/C=C\\C(O)=O"],
        ["OC(=O)c1ccccc1O", "[Na+].[O-]C(=O)c1ccccc1O"],
    ],
)
def test_salts_and_spellings_share_a_parent(spellings):
    rows = described(*spellings)
    assert rows["parent_smiles"].count() == len(spellings)
    assert rows.n_unique(["parent_smiles", "fingerprint"]) == 1


def test_enantiomers_mixtures_and_metals_stay_apart():
    smiles = ["C[C@H](N)c1ccccc1", "C[C@@H](N)c1ccccc1", "[Li+].[Cl-]", "[Na+].[Cl-]"]
    smiles += ["NCCc1ccccc1", "NCCc1ccccc1.c1ccncc1", "NCCc1ccccc1.Cl[Pt]Cl"]
    assert described(*smiles)["parent_smiles"].drop_nulls().n_unique() == len(smiles)


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("C1CC", "not valid"),
        ("CC O", "not valid"),
        ("CCé", "not valid"),
        ("c1cccc1", "kekulize"),
        ("[CH2](C)(C)C", "valence"),
        ("C" * 251, "more than 250 atoms"),
        ("c19ccc(cc1)" + "c1ccc(cc1)" * 30 + "C9", "20 rings"),
        ("CCO; CCN", "several different"),
    ],
)
def test_a_bad_structure_gets_its_reason_and_costs_no_other(smiles, reason, capfd):
    bad, good = described(smiles, "CCO").to_dicts()
    assert reason in bad["reason"]
    assert (bad["parent_smiles"], good["parent_smiles"]) == (None, "CCO")
    assert capfd.readouterr().err == ""


def test_neighbours_are_those_of_rdkit():
    smiles = simulated_library(700)["smiles"]
    molecules = list(map(Chem.MolFromSmiles, smiles))
    rows = describe_structures(smiles)
    assert rows["parent_smiles"].to_list() == list(map(Chem.MolToSmiles, molecules))
    theirs = list(map(MORGAN.GetFingerprint, molecules))
    expected = np.array([DataStructs.BulkTanimotoSimilarity(one, theirs) for one in theirs[:40]])
    bits = as_bits(rows["fingerprint"])
    found, similarities = nearest(bits[:40], bits, 25)
    np.testing.assert_array_equal(found, np.argsort(-expected, kind="stable")[:, :25])
    np.testing.assert_allclose(similarities, np.take_along_axis(expected, found, 1), rtol=1e-6)


def in_space(molecule):
    molecule = Chem.AddHs(molecule)
    rdDistGeom.EmbedMolecule(molecule, randomSeed=1)
    return Chem.MolToMolBlock(Chem.RemoveHs(molecule))


@pytest.mark.parametrize(
    "write",
    [
        Chem.MolToMolBlock,
        Chem.MolToV3KMolBlock,
        lambda molecule: Chem.MolToMolBlock(Chem.AddHs(molecule)),
        in_space,
    ],
)
def test_a_molblock_is_read_as_rdkit_reads_it_with_all_its_checks(write):
    smiles = ["C[C@H](N)C(=O)O", "C/C=C\\C[C@@H]1CC[C@H](O)CC1.Cl", "CC=CC", "[2H]c1cc[nH]c1"]
    smiles += [
        "C/C(=N\\O)c1ccccc1[N+](=O)[O-]",
        "C[S@](=O)Cc1c[nH]cn1",
        "C1CCC/C=C/CCCC1",
        "CC(N)CC",
    ]
    blocks = [write(Chem.MolFromSmiles(one)) for one in smiles]
    expected = [Chem.MolToSmiles(Chem.MolFromMolBlock(block)) for block in blocks]
    assert list(map(Chem.CanonSmiles, smiles_of_molblocks(blocks))) == expected


def test_each_reactive_group_is_found_and_drugs_are_left_alone():
    examples = [
        *("CC(=O)Cl", "CCC=O", "CCCBr", "NC(=O)CCl", "CC(=O)OC(C)=O", "CC(=O)ON1C(=O)CCC1=O"),
        *("CCOS(C)(=O)=O", "CC1CO1", "CN=C=S", "CN=C=NC", "C=CC(N)=O", "CC#CC(N)=O"),
        *("CN1C(=O)C=CC1=O", "O=C1C=CC(=O)c2ccccc12", "Clc1ncccn1", "CN=[N+]=[N-]", "CN(C)N=O"),
        *("COOC", "CSSC", "CCS", "Cn1sccc1=O"),
    ]
    found = find_alerts(pl.Series(examples), read_pains())["alerts"]
    for name, alerts in zip(REACTIVE_GROUPS, found, strict=True):
        assert f"reactive: {name}" in alerts
    drugs = ["CC(=O)Oc1ccccc1C(O)=O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C", "CC(C)Cc1ccc(cc1)C(C)C(O)=O"]
    assert find_alerts(pl.Series(drugs), read_pains())["alerts"].count() == 0


def test_pains_are_those_of_rdkits_catalogue():
    library = pl.read_csv(public_data("triage") / "aid628.csv.gz")
    smiles = library.filter("is_primary_hit")["smiles"].sample(400, seed=1)
    catalogue = FilterCatalog.FilterCatalog(FilterCatalog.FilterCatalogParams.FilterCatalogs.PAINS)
    found = find_alerts(smiles, read_pains())["alerts"].fill_null("")
    assert found.str.contains("PAINS").sum() > 10
    for one, alerts in zip(smiles, found, strict=True):
        matches = catalogue.GetMatches(Chem.MolFromSmiles(one))
        expected = {f"PAINS {match.GetDescription().partition('(')[0]}" for match in matches}
        assert {name for name in alerts.split("; ") if name.startswith("PAINS")} == expected


def test_a_sketch_has_every_atom_and_bond_and_mirror_images_differ():
    left, right = (json.loads(drawings.sketch(f"[NH3+][C{at}H](C)C#N")) for at in ("@", "@@"))
    assert len(left["points"]) == 10
    assert {"at": 0, "symbol": "N", "hydrogens": 3, "charge": 1} in left["labels"]
    assert {*left["bonds"][2::3]} ^ {*right["bonds"][2::3]} == {drawings.WEDGE, drawings.HASH}


def test_only_calls_that_stand_count():
    rows = [
        ("hit when low", 1, "hit", None),
        ("hit when low", 10, "failed QC", None),
        ("unknown when high", 1, "inactive", None),
        ("unknown when high", 10, "failed QC", None),
        ("inactive", 1, "not tested", None),
        ("inactive", 10, "inactive", None),
        ("inactive", 10, "hit", "partner"),
        ("unreliable", 10, "unreliable", None),
    ]
    status = pl.col("status")
    hits = pl.DataFrame(rows, ["treatment", "dose", "status", "treatment_2"], orient="row")
    hits = hits.with_columns(
        **dict.fromkeys(["cell_line", "time_h", "split", "readout", "score"], 1),
        is_hit=pl.when(status.is_in(["hit", "inactive"])).then(status == "hit"),
        direction=pl.when(status == "hit").then(pl.lit("down")),
    )
    calls = dict(compound_calls(hits)["treatment", "status"].rows())
    assert calls == {"hit when low": "hit", "inactive": "inactive"}
