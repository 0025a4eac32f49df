
GRANT SELECT ON recsys.models TO PUBLIC;
