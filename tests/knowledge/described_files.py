"""Small synthetic files in the formats that describe their own columns and terms."""

ARFF = """% synthetic
@relation 'ward: -C 2'
@attribute thyroid {NEG,low,high}
@attribute anaemia {0,1}
@attribute 'body weight' numeric
@attribute pain {none,'left side'}
@data
low,1,70.5,'left side'
NEG,0,?,none
{0 high,2 <3}
"""

DICTIONARY = """Variable / Field Name,Form Name,Section Header,Field Type,Field Label,\
Choices,Field Note,Validation,Min,Max,Identifier?
record_id,visit,,text,Record,,,,,,
kin,visit,,text,Next of kin,,,,,,y
weight,visit,,text,<b>Weight</b>,,,number_comma_decimal,,,
pain,visit,,radio,Pain,"1, left | 2, right, or both",,,,,
signs,visit,,checkbox,Signs,"1, rash | A, cough",,,,,
flu,visit,,yesno,Influenza,,,,,,
"""
EXPORT = """record_id,redcap_event_name,kin,weight,pain,signs___1,signs___a,flu,visit_complete
1,first,Example,"3,250",1,1,1,1,2
1,second,Example,"3,500",2,0,0,0,2
2,first,,,,0,0,,0
"""

OBO = """format-version: 1.2
import: elsewhere.obo

[Term]
id: EX:1
name: symptom

[Term]
id: EX:2
name: pain
def: "It \\"hurts\\"." [someone]
synonym: "ache" EXACT []
synonym: "discomfort" BROAD []
xref: ICD10:R52 "a description"
is_a: EX:1 ! symptom

[Term]
id: EX:3
name: chest symptom
is_a: EX:1
is_a: OTHER:9

[Term]
id: EX:4
name: chest pain
is_a: EX:2 {source="x"}
is_a: EX:3

[Term]
id: EX:5
name: vapours
is_obsolete: true

[Typedef]
id: part_of
"""
TURTLE = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix in: <http://www.geneontology.org/formats/oboInOwl#> .
obo:ex a owl:Ontology ; owl:imports <elsewhere.owl> .
obo:EX_1 a owl:Class ; rdfs:label "Beschwerde"@de, "symptom"@en .
obo:EX_2 a owl:Class ; rdfs:label "pain" ; rdfs:subClassOf obo:EX_1 ;
  obo:IAO_0000115 'It "hurts".' ; in:hasExactSynonym "ache" ; in:hasDbXref "ICD10:R52" .
obo:EX_3 a owl:Class ; rdfs:label "chest symptom" ;
  rdfs:subClassOf obo:EX_1, obo:OTHER_9, [ a owl:Restriction ] .
obo:EX_4 a owl:Class ; rdfs:label "chest pain" ; rdfs:subClassOf obo:EX_2, obo:EX_3 .
obo:EX_5 a owl:Class ; rdfs:label "vapours" ; owl:deprecated true .
"""

ONTOLOGY = """partitions: [lung, abdomen, unused]
questions:
  temperature:
    {type: number, unit: °C, step: 0.1, cutoffs: [">= 38", "> 40"], normal: ["36 to 37.5"],
     abnormal: [">= 38"], codes: ["LOINC:8310-5"], aliases: [temp]}
  pain:
    values: [no, 007, left side, right side, one side]
    normal: [no]
    abnormal: [left side]
    value_parents: {left side: [one side], right side: [one side]}
    value_codes: {left side: ["EX:7"]}
    value_aliases: {left side: [l]}
    partitions: [lung, abdomen]
  signs: {type: multiple, values: [rash, itch]}
  cough: {parents: [airway symptom], normal: [no]}
  airway symptom: {}
  age: {unit: years}
diagnoses:
  flu: {parents: [viral, febrile], partitions: [lung], description: "Influenza: A or B"}
  viral: {}
  febrile: {}
"""
