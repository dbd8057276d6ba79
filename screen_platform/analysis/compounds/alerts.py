"""Substructures that often interfere with assays (PAINS), or react with proteins."""

import re
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from screen_platform.analysis.compounds.molecules import BATCH, parent_molecule

REACTIVE_GROUPS = {
    "acyl or sulfonyl halide": "[F,Cl,Br,I][C,S,P]=[O,S]",
    "aldehyde": "[#6][CX3H1]=O",
    "alkyl halide": "[Cl,Br,I][CX4;!H0;!$(C([F,Cl,Br,I])[F,Cl,Br,I]);!$(CC=O)]",
    "alpha-halo carbonyl": "[Cl,Br,I][CX4]C=O",
    "anhydride": "O=[CX3]O[CX3]=O",
    "activated ester": "O=[CX3]O[$(N(C=O)C=O),$(nn),$(c1ccc([N+](=O)[O-])cc1),$(c1c(F)c(F)ccc1F)]",
    "sulfonate ester": "[CX4]O[SX4](=O)(=O)[#6]",
    "epoxide or aziridine": "C1[O,N,S]C1",
    "isocyanate or isothiocyanate": "N=C=[O,S]",
    "carbodiimide": "N=C=N",
    "Michael acceptor": "[CX3;!R;!H0;!$(C[N,O,S])]=[CX3][$(C=O),$(C#N),$(S(=O)=O),$([N+](=O)[O-])]",
    "alkynyl carbonyl": "C#CC=O",
    "maleimide": "O=C1C=CC(=O)N1",
    "quinone": "[$(O=C1[#6]=,:[#6]C(=O)[#6]=,:[#6]1),$(O=C1C(=O)[#6]=,:[#6][#6]=,:[#6]1)]",
    "2-halo-1,3-diazine": "[F,Cl,Br]c1ncccn1",
    "azide or diazo": "[$(N=[N+]=[N-]),$(C=[N+]=[N-]),$([#6][N+]#N)]",
    "nitroso": "[#6,#7][NX2]=O",
    "peroxide": "[OX2][OX2]",
    "disulfide": "[#16X2][#16X2]",
    "thiol": "[#6][SX2H]",
    "isothiazolone": "O=c1ccsn1",
}
COUNTED = {"N": "#7", "O": "#8", "S": "#16"}
ONE_ELEMENT = re.compile(r"\[?(#\d+|[NOSnos])(?:$|[&;\]])")

Pains = tuple[tuple[str, str], ...]
"""The name and the SMARTS of each pattern."""


def find_alerts(parents: pl.Series, pains: Pains) -> pl.DataFrame:
    """A pattern is tried only on molecules that have all the bits of its pattern fingerprint and
    enough of its elements, which finds the same several times as fast."""
    found = []
    for start in range(0, len(parents), BATCH):
        found += _alerts_of(parents.slice(start, BATCH), pains)
    return pl.DataFrame({"parent_smiles": parents, "alerts": pl.Series(found, dtype=pl.String)})


def _alerts_of(parents: pl.Series, pains: Pains) -> list[str | None]:
    names, patterns, needed_bits, needed_atoms = _patterns(pains)
    molecules = list(map(parent_molecule, parents))
    bits = np.array(list(map(_bits, molecules)))
    # Letters overcount, as in Na or Si, which only lets more through.
    atoms = np.column_stack([parents.str.count_matches(f"(?i){letter}") for letter in COUNTED])
    matched: list[set[str]] = [set() for _ in molecules]
    for name, pattern, *needed in zip(names, patterns, needed_bits, needed_atoms, strict=True):
        is_possible = ~(needed[0] & ~bits).any(1) & (atoms >= needed[1]).all(1)
        for at in np.flatnonzero(is_possible).tolist():
            if molecules[at].HasSubstructMatch(pattern):
                matched[at].add(name)
    return ["; ".join(sorted(its)) or None for its in matched]


@cache
def _patterns(pains: Pains) -> tuple[list[str], list[Any], np.ndarray, np.ndarray]:
    from rdkit import Chem

    smarts = [(f"PAINS {name}", pattern) for name, pattern in pains]
    smarts += [(f"reactive: {name}", pattern) for name, pattern in REACTIVE_GROUPS.items()]
    patterns = [Chem.MolFromSmarts(pattern, mergeHs=True) for _, pattern in smarts]
    needed = (np.array(list(map(needs, patterns))) for needs in (_bits, _atoms_needed))
    return [name for name, _ in smarts], patterns, next(needed), next(needed)


def _atoms_needed(pattern: Any) -> list[int]:
    """Of each counted element. An atom with alternatives counts for none."""
    atoms = [text for atom in pattern.GetAtoms() if "," not in (text := atom.GetSmarts())]
    elements = [found[1].upper() for text in atoms if (found := ONE_ELEMENT.match(text))]
    return [elements.count(letter) + elements.count(number) for letter, number in COUNTED.items()]


def _bits(molecule: Any) -> np.ndarray:
    from rdkit import Chem, DataStructs

    fingerprint = Chem.PatternFingerprint(molecule)
    return np.frombuffer(DataStructs.BitVectToBinaryText(fingerprint), np.uint64)
