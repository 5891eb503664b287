package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
)

//go:embed static
var static embed.FS

// assetRoot changes whenever a file does, so browsers can keep the files for good.
var assetRoot = func() string {
	sum := sha256.New()
	names, _ := fs.Glob(static, "static/*") // embedded files always read
	for _, name := range names {
		content, _ := static.ReadFile(name)
		sum.Write(content)
	}
	return fmt.Sprintf("static/%x/", sum.Sum(nil)[:6])
}()

func assets() http.Handler {
	files, _ := fs.Sub(static, "static")
	server := http.StripPrefix("/"+assetRoot, http.FileServerFS(files))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		server.ServeHTTP(w, r)
	})
}
