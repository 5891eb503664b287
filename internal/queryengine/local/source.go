package local

/*
#include <stdlib.h>
void executiveBind(void *);
void executiveInit(void *);
void executiveFill(void *, void *);
void executiveRelease(void *);
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"strconv"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// source is a Source that a statement has numbered.
type source struct {
	Source
	statement *Statement
}

// pass is one reading of a source.
type pass struct {
	*source
	next  func() (*types.Batch, error)
	batch *types.Batch
	taken int
}

func registerSource(conn duckdb.Connection) error {
	udf := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&udf)
	number := duckdb.CreateLogicalType(duckdb.TypeBigInt)
	defer duckdb.DestroyLogicalType(&number)

	duckdb.TableFunctionSetName(udf, "source")
	duckdb.TableFunctionAddParameter(udf, number)
	duckdb.TableFunctionSetBind(udf, C.executiveBind)
	duckdb.TableFunctionSetInit(udf, C.executiveInit)
	duckdb.TableFunctionSetFunction(udf, C.executiveFill)
	if duckdb.RegisterTableFunction(conn, udf) == duckdb.StateError {
		return errors.New("cannot register the source function")
	}
	return nil
}

//export executiveBind
func executiveBind(ptr unsafe.Pointer) {
	info := duckdb.BindInfo{Ptr: ptr}
	number := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&number)
	found, _ := callbacks.Load(duckdb.GetInt64(number))
	s, ok := found.(*source)
	if !ok {
		duckdb.BindSetError(info, "the statement has ended")
		return
	}
	columns := s.Columns
	if len(columns) == 0 {
		columns = []types.Column{{}} // DuckDB has no table without a column
	}
	for i, column := range columns {
		t := logicalType(column.Type)
		duckdb.BindAddResultColumn(info, "c"+strconv.Itoa(i), t)
		duckdb.DestroyLogicalType(&t)
	}
	duckdb.BindSetCardinality(info, duckdb.IdxT(min(max(s.Rows, 1), 1e15)), false)
	duckdb.BindSetBindData(info, hold(s), C.executiveRelease)
}

//export executiveInit
func executiveInit(ptr unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: ptr}
	duckdb.InitSetMaxThreads(info, 1)
	duckdb.InitSetInitData(info, hold(&pass{source: held[*source](duckdb.InitGetBindData(info))}), C.executiveRelease)
}

//export executiveFill
func executiveFill(ptr, output unsafe.Pointer) {
	info := duckdb.FunctionInfo{Ptr: ptr}
	p := held[*pass](duckdb.FunctionGetInitData(info))
	p.statement.guard(
		func(message string) { duckdb.FunctionSetError(info, message) },
		func() error { return p.fill(duckdb.DataChunk{Ptr: output}) })
}

func (p *pass) fill(chunk duckdb.DataChunk) (err error) {
	if p.next == nil {
		p.next = p.Open()
	}
	for p.batch == nil || p.taken == p.batch.Rows {
		if p.batch, err = p.next(); p.batch == nil || err != nil {
			duckdb.DataChunkSetSize(chunk, 0)
			return err
		}
		p.taken = 0
	}
	rows := min(p.batch.Rows-p.taken, types.BatchRows)
	for i := range p.Columns {
		if err := writeVector(duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i)), &p.batch.Vectors[i], p.taken, rows); err != nil {
			return err
		}
	}
	p.taken += rows
	duckdb.DataChunkSetSize(chunk, duckdb.IdxT(rows))
	return nil
}

// hold gives C a pointer that stands for v until executiveRelease.
func hold(v any) unsafe.Pointer {
	cell := C.malloc(C.size_t(unsafe.Sizeof(cgo.Handle(0))))
	*(*cgo.Handle)(cell) = cgo.NewHandle(v)
	return cell
}

func held[T any](cell unsafe.Pointer) T { return (*cgo.Handle)(cell).Value().(T) }

//export executiveRelease
func executiveRelease(cell unsafe.Pointer) {
	(*cgo.Handle)(cell).Delete()
	C.free(cell)
}
