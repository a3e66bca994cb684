"""Column names that say what a column holds, in the spelling of `table.as_key`."""


def _words(text: str) -> set[str]:
    return set(text.split())


STEP_NUMBER = _words("step timestep")
TIME = _words("time timestamp date datetime timeutc unixtime fecha datum zeit") | STEP_NUMBER
YEAR = _words("year yr yy yyyy ano año anio jahr annee année anno jaar")
MONTH = _words("month mon mo mn mm mes mês monat mois mese maand")
DAY = _words("day dy dd da dia día tag jour giorno dag")
HOUR = _words("hour hr hh hora stunde heure ora uur hourending hourbeginning time")
MINUTE = _words("minute min mm mn minuto")
ZONE = _words("tz tzcd timezone utcoffset")
CALENDAR = _words("year month day hour minute weekday dayofweek")
TOTAL = _words("total grandtotal sum mean average")
ROW_NUMBER = _words("id no nr row rowid fid objectid record") | {""}

_SENSOR_NOUNS = _words("sensor station detector site node device meter location")
SENSOR = {noun + end for noun in _SENSOR_NOUNS for end in ("", "id", "code", "name")}
SENSOR |= {"id"}
PUBLISHERS_SENSOR = _words("uniqueid entityid siteno stationsid stationno estacion estación")
NAME = {noun + "name" for noun in _SENSOR_NOUNS} | {"name"}
INSTRUMENT = _words("poc instrument instrumentid")
VALUE = _words("value reading concentration measurement result")
VARIABLE = _words("variable parameter parametercode parametername pollutant magnitud element")
UNIT = _words("unit units unitofmeasure unitsofmeasure unitofmeasurement")
FLAG = _words("flag valid validity quality qc qcflag qualityflag status")

LONGITUDE = _words("longitude lon lng long longitud")
LATITUDE = _words("latitude lat latitud")
EASTING = _words("x easting east xcoord utmx pointx")
NORTHING = _words("y northing north ycoord utmy pointy")
NOT_SENSOR = TIME | CALENDAR | TOTAL | {"latitude", "longitude"}
POSITION = LONGITUDE | LATITUDE | EASTING | NORTHING
