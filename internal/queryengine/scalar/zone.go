package scalar

import (
	"cmp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/executive-sql/executive/internal/queryengine/types"
)

func bindAtTimeZone(c *call) (types.Type, eval) {
	if k := c.kind(0); k != types.Null && k < types.SmallDateTime {
		c.reject(0)
	}
	c.text(1)
	t := c.zoned(types.DateTime2)
	return t, func(a []types.Value) (types.Value, error) {
		zone, err := loadZone(a[1].Str())
		if err != nil {
			return null, err
		}
		utc := a[0].Ticks()
		if a[0].Kind() != types.DateTimeOffset {
			utc = instantIn(zone, utc)
		}
		ahead := aheadOfUTC(zone, utc)
		return atOffset(t, utc+ahead, int(ahead/types.TicksPerMinute))
	}
}

// aheadOfUTC returns a zone's offset at an instant, in ticks that make whole minutes.
func aheadOfUTC(zone *time.Location, utc int64) int64 {
	_, seconds := types.TicksTime(utc).In(zone).Zone()
	return int64(seconds/60) * types.TicksPerMinute
}

// instantIn reads a clock in a zone. A time that a change repeats or skips takes the offset from before the change.
func instantIn(zone *time.Location, wall int64) int64 {
	before := aheadOfUTC(zone, wall-types.TicksPerDay)
	if after := aheadOfUTC(zone, wall-before); aheadOfUTC(zone, wall-after) == after {
		return wall - after
	}
	return wall - before
}

var loadedZones sync.Map

// loadZone takes a Windows name, as SQL Server does, or an IANA one.
func loadZone(name string) (*time.Location, error) {
	name = cmp.Or(windowsZones[strings.TrimSuffix(types.DefaultCollation.Key(name), " standard time")], name)
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, types.Errorf(9820, "The time zone parameter '%s' provided to AT TIME ZONE clause is invalid.", types.Excerpt(name))
	}
	loadedZones.Store(name, zone)
	return zone, nil
}

// windowsZones maps Windows' names, in lower case and without "Standard Time", to IANA's.
var windowsZones = map[string]string{
	"utc": "UTC", "utc-11": "Etc/GMT+11", "utc-09": "Etc/GMT+9", "utc-08": "Etc/GMT+8", "utc-02": "Etc/GMT+2",
	"utc+12": "Etc/GMT-12", "utc+13": "Etc/GMT-13", "dateline": "Etc/GMT+12", "aleutian": "America/Adak",
	"hawaiian": "Pacific/Honolulu", "marquesas": "Pacific/Marquesas", "alaskan": "America/Anchorage",
	"pacific standard time (mexico)": "America/Tijuana", "pacific": "America/Los_Angeles",
	"us mountain": "America/Phoenix", "mountain standard time (mexico)": "America/Mazatlan",
	"mountain": "America/Denver", "yukon": "America/Whitehorse", "central america": "America/Guatemala",
	"central": "America/Chicago", "easter island": "Pacific/Easter",
	"central standard time (mexico)": "America/Mexico_City", "canada central": "America/Regina",
	"sa pacific": "America/Bogota", "eastern standard time (mexico)": "America/Cancun", "eastern": "America/New_York",
	"haiti": "America/Port-au-Prince", "cuba": "America/Havana", "us eastern": "America/Indiana/Indianapolis",
	"turks and caicos": "America/Grand_Turk", "paraguay": "America/Asuncion", "atlantic": "America/Halifax",
	"venezuela": "America/Caracas", "central brazilian": "America/Cuiaba", "sa western": "America/La_Paz",
	"pacific sa": "America/Santiago", "newfoundland": "America/St_Johns", "tocantins": "America/Araguaina",
	"e. south america": "America/Sao_Paulo", "sa eastern": "America/Cayenne",
	"argentina": "America/Argentina/Buenos_Aires", "greenland": "America/Nuuk", "montevideo": "America/Montevideo",
	"magallanes": "America/Punta_Arenas", "saint pierre": "America/Miquelon", "bahia": "America/Bahia",
	"azores": "Atlantic/Azores", "cape verde": "Atlantic/Cape_Verde", "gmt": "Europe/London",
	"greenwich": "Atlantic/Reykjavik", "sao tome": "Africa/Sao_Tome", "morocco": "Africa/Casablanca",
	"w. europe": "Europe/Berlin", "central europe": "Europe/Budapest", "romance": "Europe/Paris",
	"central european": "Europe/Warsaw", "w. central africa": "Africa/Lagos", "jordan": "Asia/Amman",
	"gtb": "Europe/Bucharest", "middle east": "Asia/Beirut", "egypt": "Africa/Cairo", "e. europe": "Europe/Chisinau",
	"syria": "Asia/Damascus", "west bank": "Asia/Hebron", "south africa": "Africa/Johannesburg", "fle": "Europe/Kyiv",
	"israel": "Asia/Jerusalem", "south sudan": "Africa/Juba", "kaliningrad": "Europe/Kaliningrad",
	"sudan": "Africa/Khartoum", "libya": "Africa/Tripoli", "namibia": "Africa/Windhoek", "arabic": "Asia/Baghdad",
	"turkey": "Europe/Istanbul", "arab": "Asia/Riyadh", "belarus": "Europe/Minsk", "russian": "Europe/Moscow",
	"e. africa": "Africa/Nairobi", "volgograd": "Europe/Volgograd", "iran": "Asia/Tehran", "arabian": "Asia/Dubai",
	"astrakhan": "Europe/Astrakhan", "azerbaijan": "Asia/Baku", "russia time zone 3": "Europe/Samara",
	"mauritius": "Indian/Mauritius", "saratov": "Europe/Saratov", "georgian": "Asia/Tbilisi", "caucasus": "Asia/Yerevan",
	"afghanistan": "Asia/Kabul", "west asia": "Asia/Tashkent", "ekaterinburg": "Asia/Yekaterinburg",
	"pakistan": "Asia/Karachi", "qyzylorda": "Asia/Qyzylorda", "india": "Asia/Kolkata", "sri lanka": "Asia/Colombo",
	"nepal": "Asia/Kathmandu", "central asia": "Asia/Bishkek", "bangladesh": "Asia/Dhaka", "omsk": "Asia/Omsk",
	"myanmar": "Asia/Yangon", "se asia": "Asia/Bangkok", "altai": "Asia/Barnaul", "w. mongolia": "Asia/Hovd",
	"north asia": "Asia/Krasnoyarsk", "n. central asia": "Asia/Novosibirsk", "tomsk": "Asia/Tomsk",
	"china": "Asia/Shanghai", "north asia east": "Asia/Irkutsk", "singapore": "Asia/Singapore",
	"w. australia": "Australia/Perth", "taipei": "Asia/Taipei", "ulaanbaatar": "Asia/Ulaanbaatar",
	"aus central w.": "Australia/Eucla", "transbaikal": "Asia/Chita", "tokyo": "Asia/Tokyo",
	"north korea": "Asia/Pyongyang", "korea": "Asia/Seoul", "yakutsk": "Asia/Yakutsk",
	"cen. australia": "Australia/Adelaide", "aus central": "Australia/Darwin", "e. australia": "Australia/Brisbane",
	"aus eastern": "Australia/Sydney", "west pacific": "Pacific/Port_Moresby", "tasmania": "Australia/Hobart",
	"vladivostok": "Asia/Vladivostok", "lord howe": "Australia/Lord_Howe", "bougainville": "Pacific/Bougainville",
	"russia time zone 10": "Asia/Srednekolymsk", "magadan": "Asia/Magadan", "norfolk": "Pacific/Norfolk",
	"sakhalin": "Asia/Sakhalin", "central pacific": "Pacific/Guadalcanal", "russia time zone 11": "Asia/Kamchatka",
	"new zealand": "Pacific/Auckland", "fiji": "Pacific/Fiji", "chatham islands": "Pacific/Chatham",
	"tonga": "Pacific/Tongatapu", "samoa": "Pacific/Apia", "line islands": "Pacific/Kiritimati",
}
