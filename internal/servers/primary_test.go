package servers

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A replica stands for a SQL Server host, whose name says how it answers.
type replica struct {
	connector.Source
	url   string
	asked *sync.Map
}

func (replica) Dialect() connector.Dialect { return connector.SQLServer }
func (replica) Close() error               { return nil }

func (r replica) Query(ctx context.Context, query connector.Statement) (connector.Rows, error) {
	r.asked.Store(query.Database+": "+query.SQL, true)
	var primary int64
	switch {
	case strings.Contains(r.url, "@dead"):
		<-ctx.Done()
		return nil, ctx.Err()
	case strings.Contains(r.url, "@unreadable"):
		return nil, errors.New("error 976")
	case strings.Contains(r.url, "@slow"):
		time.Sleep(time.Second)
		primary = 1
	case strings.Contains(r.url, "@primary"):
		primary = 1
	}
	return connector.RowsOf(query.Columns, []types.Value{types.NewInt(types.Int, primary)}), nil
}

func openReplicas(url string, others ...string) (*Hosts, *sync.Map, error) {
	asked := &sync.Map{}
	hosts, err := OpenHosts(connector.Drivers{{Schemes: []string{"sqlserver"}, Open: func(config connector.Config) (connector.Source, error) {
		return replica{url: config.URL, asked: asked}, nil
	}}}, connector.Config{URL: url}, others)
	return hosts, asked, err
}

func TestSQLServersPrimaryIsThatOfTheStepsDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts, asked, _ := openReplicas("sqlserver://app@dead:1500?database=erp", "unreadable", "readable:1600", "primary", "DEAD")
		for _, wait := range []time.Duration{rivalWait, 0} {
			begun := time.Now()
			source, err := hosts.Primary(t.Context(), "sales")
			if err != nil || source.(replica).url != "sqlserver://app@primary:1500?database=erp" || time.Since(begun) != wait {
				t.Errorf("got %v, %v after %s; want the primary after %s", source, err, time.Since(begun), wait)
			}
			time.Sleep(time.Second)
		}
		const want = "sales: SELECT CASE WHEN DATABASEPROPERTYEX(DB_NAME(), 'Updateability') = 'READ_WRITE' THEN 1 ELSE 0 END"
		if _, ok := asked.Load(want); !ok || len(hosts.all) != 4 {
			t.Errorf("%d hosts were not asked %s", len(hosts.all), want)
		}
		time.Sleep(roleTimeout)
	})
}

func TestAQuickPrimaryDoesNotHideASlowerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts, _, _ := openReplicas("sqlserver://app@primary?database=erp", "slow", "unreadable")
		const want = "more than one host takes writes, so it is not known which is the primary (primary takes writes; slow takes writes; unreadable: error 976)"
		if _, err := hosts.Any(t.Context()); err == nil || err.Error() != want {
			t.Errorf("got %v", err)
		}
	})
}

func TestHostsThatCannotBeFollowedAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"sqlserver://app@a", "b", "add ?database=NAME"},
		{"sqlserver://app@a?database=d&FailoverPartner=c", "b", "among its options"},
		{"sqlserver://app@a?database=d", "user@b", "NAME:PORT"},
		{"sqlserver://app@a?database=d", "b,1433", "NAME:PORT"},
		{"sqlserver://app@a?database=d", "b/path", "NAME:PORT"},
		{"sqlserver://app@a?database=d", "", "NAME:PORT"},
	} {
		if _, _, err := openReplicas(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s with host %q gave %v", c[0], c[1], err)
		}
	}
}
