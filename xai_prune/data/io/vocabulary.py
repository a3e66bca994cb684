"""Column names that say what a column holds, in the spelling of `table.as_key`."""

STEP_NUMBER = {"step", "timestep"}
TIME = {"time", "timestamp", "date", "datetime", "timeutc", "unixtime", "fecha", "datum", "zeit"}
TIME |= STEP_NUMBER
CALENDAR = {"year", "month", "day", "hour", "minute", "weekday", "dayofweek"}
TOTAL = {"total", "grandtotal", "sum", "mean", "average"}
ROW_NUMBER = {"", "id", "no", "nr", "row", "rowid", "fid", "objectid"}

_SENSOR_NOUNS = ("sensor", "station", "detector", "site", "node", "device", "meter", "location")
SENSOR = {"id"} | {noun + end for noun in _SENSOR_NOUNS for end in ("", "id", "code", "name")}

LONGITUDE = {"longitude", "lon", "lng", "long", "longitud"}
LATITUDE = {"latitude", "lat", "latitud"}
EASTING = {"x", "easting", "east", "xcoord", "utmx", "pointx"}
NORTHING = {"y", "northing", "north", "ycoord", "utmy", "pointy"}
NOT_SENSOR = TIME | CALENDAR | TOTAL | {"latitude", "longitude"}
POSITION = LONGITUDE | LATITUDE | EASTING | NORTHING
