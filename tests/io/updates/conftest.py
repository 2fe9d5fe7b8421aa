import uuid

import networkx as nx
import pandas as pd
import pytest
from helpers import write_files
from update_sources import changes_for

import kgalign

TURTLE = """\
@prefix : <http://a.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
FILES = {
    "people.csv": "id,first_name,last_name,city,age,alias\n1,Ada,Byron,London,36,Countess\n2,Alan,Turing,Leeds,41,\n",
    "firms/staff.csv": "id,name,company_code,manager_id,desk\n1,Ann Lee,ACM,,a\n2,Bo Ek,ACM,1,b\n3,Cy Fox,BLT,1,c\n",
    "firms/companies.csv": "id,name,code\n1,Acme,ACM\n2,Bolt,BLT\n",
    "firms/visits.csv": "source,target\nAnn Lee,Bolt\nBo Ek,Acme\n",
    "roads.csv": "source,target,km\nOslo,Bergen,460\nOslo,Hamar,130\n",
    "payments.csv": "source,target,day\nann,bob,2030-01-01\nann,bob,2030-01-02\n",
    "a.ttl": TURTLE + ':x rdfs:label "Xena"@en; :age 3; :home [ :city "Rome"; :spot [ :lat 41 ] ] .'
    ':y rdfs:label "Yuri"@en; :knows :x; owl:sameAs <http://b.org/later> .',
    "b.ttl": TURTLE + '<http://b.org/1> rdfs:label "One" .',
    "plain/facts.tsv": "subject\trelation\tobject\nRome\tname\tItaly\n",
    "admin/nodes.csv": "pid:ID(Person),name,tags:string[],:LABEL\n1,Ann,a;b,Person\n2,Bo,,Person\n",
    "admin/films.csv": "fid:ID(Film),title,:LABEL\n1,Heat,Film\n",
    "admin/roles.csv": ":START_ID(Person),:END_ID(Film),:TYPE\n1,1,ACTS\n",
}


@pytest.fixture(scope="session")
def stored(server, tmp_path_factory):
    """The name of a dataset with a small graph of each kind. Finding changes leaves it as it is."""
    folder = write_files(tmp_path_factory.mktemp("stored"), FILES)
    name = f"test-{uuid.uuid4().hex[:8]}"
    graphs = {path.stem: path for path in folder.iterdir()}
    graphs["numbered"] = pd.DataFrame({"name": ["Ada", "Ada", "Bo"], "city": ["Oslo", "Rome", "Oslo"]})
    graphs["network"] = nx.DiGraph([("Ada", "Bob")])
    kgalign.ingest(name=name, graphs=graphs, server=server)
    yield name
    kgalign.drop(name, server=server)


@pytest.fixture
def changes(database, stored):
    return lambda **arguments: changes_for(database, stored, **arguments)


@pytest.fixture
def turtle(file):
    return lambda text: file("late.ttl", TURTLE + text)
