package devstack

import "fmt"

// User is an account on a server. Name and password are letters, digits and hyphens.
type User struct{ Name, Password string }

// prepareAccess gives mqadmin the user's credentials, and returns the broker settings that demand them.
func (s *Stack) prepareAccess(super User) (map[string]string, error) {
	if super == (User{}) {
		return nil, nil
	}
	const auth = "org.apache.rocketmq.auth."
	keys := fmt.Sprintf(`{"accessKey": %q, "secretKey": %q}`, super.Name, super.Password) // both JSON and YAML
	return map[string]string{
		"authenticationEnabled":                "true",
		"authenticationMetadataProvider":       auth + "authentication.provider.LocalAuthenticationMetadataProvider",
		"authorizationEnabled":                 "true",
		"authorizationMetadataProvider":        auth + "authorization.provider.LocalAuthorizationMetadataProvider",
		"initAuthenticationUser":               fmt.Sprintf(`{"username": %q, "password": %q}`, super.Name, super.Password),
		"innerClientAuthenticationCredentials": keys,
	}, writeFile(s.rocketMQPath("conf", "tools.yml"), keys)
}
