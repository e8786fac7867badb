from django.urls import path

from scoreweb.accounts.views import people, profile, signing_in

app_name = "accounts"
urlpatterns = [
    path("sign-in/", signing_in.sign_in, name="sign_in"),
    path("sign-out/", signing_in.sign_out, name="sign_out"),
    path("link/<int:user_id>/<token>/", signing_in.link, name="link"),
    path("reset/<uidb64>/<token>/", signing_in.reset, name="reset"),
    path("me/", profile.profile, name="profile"),
    path("me/password/", profile.password, name="password"),
    path("me/tokens/", profile.tokens, name="tokens"),
    path("me/tokens/<int:api_token_id>/revoke/", profile.revoke_token, name="revoke_token"),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/", people.change, name="change"),
]
