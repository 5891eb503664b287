package email

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/secret"
)

// tokens keeps the latest token for each set of credentials.
type tokens struct{ latest sync.Map }

// use calls signIn with an access token. One that is refused is not used again.
func (t *tokens) use(ctx context.Context, o notify.OAuth2, keeper *secret.Keeper, signIn func(token string) error) error {
	clientSecret, err := keeper.Reveal(o.ClientSecret)
	if err != nil {
		return err
	}
	refresh, err := keeper.Reveal(o.RefreshToken)
	if err != nil {
		return err
	}
	tokenURL, scopes := o.Endpoint()
	key := fmt.Sprintln(tokenURL, scopes, o.ClientID, clientSecret, refresh)
	held, _ := t.latest.LoadOrStore(key, &oauth2.Token{RefreshToken: refresh})
	token := held.(*oauth2.Token)

	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	var source oauth2.TokenSource
	if refresh == "" {
		config := clientcredentials.Config{ClientID: o.ClientID, ClientSecret: clientSecret, TokenURL: tokenURL, Scopes: scopes, AuthStyle: oauth2.AuthStyleInParams}
		source = oauth2.ReuseTokenSource(token, config.TokenSource(ctx))
	} else {
		config := oauth2.Config{ClientID: o.ClientID, ClientSecret: clientSecret, Endpoint: oauth2.Endpoint{TokenURL: tokenURL, AuthStyle: oauth2.AuthStyleInParams}}
		source = config.TokenSource(ctx, token)
	}
	if token, err = source.Token(); err != nil {
		return fmt.Errorf("get an access token: %w", err)
	}
	if err = signIn(token.AccessToken); err != nil {
		token = &oauth2.Token{RefreshToken: token.RefreshToken}
	}
	t.latest.Store(key, token)
	return err
}
