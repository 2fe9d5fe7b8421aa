"""Reading and writing users' files.

Every source becomes `parts.Parts`, which are tables of ids, and `assemble` checks and numbers those into a Dataset.

    streams/          bytes and lines: compression, encodings, XML and JSON
    tables/           tables in each file format: delimited text, Excel, Parquet and JSON Lines; and DataFrames
    sources/          what `--graph` takes: RDF, tables of entities or edges, other programs' exports, Neo4j's nodes
    links/            files of links: plain tables, SSSOM, OAEI alignments and RDF
    folders/          folders that hold a whole dataset
    benchmarks/       the public benchmarks, and the demo's data
    corpora/          running text, lexicons and word vectors
    review_sheet.py   the spreadsheet that goes to a reviewer and comes back
    queries.py        the queries that `predict` answers
"""
