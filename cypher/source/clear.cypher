// The edges that one dataset's writeback put between a user's own nodes, and no others.
MATCH ()-[p:PREDICTED_SAME_AS|PREDICTED_FACT {kgalign: true, owner: $owner}]->()
DELETE p
