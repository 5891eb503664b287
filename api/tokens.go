package api

import (
	"net/http"
	"time"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/store"
)

func (s *server) tokenRoutes() {
	route(s, get(v1+"/tokens", "List tokens"), func(c *call, _ *struct{}) (store.List[auth.Token], error) {
		return whole(s.Auth.Tokens(c.who))
	})
	route(s, post(v1+"/tokens", "Create token").takes(jsonType, client.TokenRequest{}).status(http.StatusCreated),
		func(c *call, _ *struct{}) (issued client.IssuedToken, err error) {
			if err = c.decode(maxBody, &issued.TokenRequest); err == nil {
				issued.Token, err = s.Auth.CreateToken(c.ctx, c.who, issued.Name, auth.Role(issued.Role))
			}
			return issued, err
		})
	act(s, del(v1+"/tokens/{name}", "Revoke token"), func(c *call, in *Named) error {
		return s.Auth.RevokeToken(c.ctx, c.who, in.Name)
	})
	route(s, post(v1+"/sign-in-links", "Create sign-in link").status(http.StatusCreated), func(c *call, _ *struct{}) (client.SignInLink, error) {
		code, err := s.Auth.SignInCode(c.ctx, bearer(c.r))
		return client.SignInLink{URL: s.URL + "/sign-in?code=" + code, ExpiresAt: time.Now().Add(auth.CodeLife).Truncate(time.Second)}, err
	})
}
